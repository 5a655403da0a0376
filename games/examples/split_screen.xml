<!-- Two cars paint a yard: a split screen, a HUD for each player, a minimap and tyre marks. -->
<game title="Split screen" size="960 540" background="#0b0e17">
  <axis name="steer_one" negative="a" positive="d"/>
  <axis name="steer_two" negative="left" positive="right"/>
  <layer name="ground"/>
  <layer name="main"/>
  <layer name="pins" camera="map"/>
  <layer name="left" space="screen" camera="one"/>
  <layer name="right" space="screen" camera="two"/>

  <template name="tyres">
    <repeat count="2" as="i"><entity x="-12" y="{i * 20 - 10}"><shape box="9 6" corner="3"/></entity></repeat>
  </template>
  <template name="splash">
    <shape circle="30"/>
    <repeat count="9">
      <entity x="{random(-55, 55)}" y="{random(-55, 55)}" scale="{random(0.3, 1.2)}"><shape circle="10"/></entity>
    </repeat>
  </template>
  <template name="car">
    <var name="color" value="white"/>
    <var name="steer" value="0"/>
    <var name="pots" value="0"/>
    <shape box="44 24" corner="8" fill="{self.color}" stroke="#10131c" stroke_width="2"/>
    <collider circle="16"/>
    <confine bounds="-680 -430 680 430"/>
    <camera smoothing="0.25" bounds="-720 -470 720 470"/>
    <entity x="3"><shape box="18 18" corner="5" gradient="linear-gradient(to right, #1c2740, #bfe6ff)"/></entity>
    <entity x="20"><light radius="330" cone="70" color="#fff2d0" intensity="1.3"/></entity>
    <entity layer="pins"><shape points="70,0 -45,48 -45,-48" fill="{parent.color}" stroke="white" stroke_width="14"/></entity>
    <on event="tick">
      <set name="self.spin" to="self.steer * 190 + 45 * sin(time * 70)"/>
      <add name="self.vx" by="(cos(self.angle) * 240 - self.vx) * 3 * dt"/>
      <add name="self.vy" by="(sin(self.angle) * 240 - self.vy) * 3 * dt"/>
      <paint into="yard" template="tyres" angle="{self.angle}" tint="{self.color}"/>
    </on>
    <on event="collide" with="pot">
      <paint into="yard" template="splash" x="{other.x}" y="{other.y}" tint="{self.color}"/>
      <add name="self.pots" by="1"/>
      <set name="self.camera.shake" to="8"/>
      <destroy target="other"/>
    </on>
  </template>
  <template name="score"><rect anchor="top_left" margin="16" padding="14 6"/><shape fill="#0b0e17c0" corner="10"/><text size="20" weight="bold"/></template>

  <scene name="main" ambient="#aab0dc">
    <entity layer="ground"><shape box="1400 900" corner="30" fill="#39415a" stroke="#8f9cc4" stroke_width="10"/></entity>
    <repeat count="13" as="i"><entity layer="ground" x="{i * 100 - 600}"><shape box="2 890" fill="#454e6b"/></entity></repeat>
    <repeat count="8" as="i"><entity layer="ground" y="{i * 100 - 350}"><shape box="1390 2" fill="#454e6b"/></entity></repeat>
    <entity name="yard" layer="ground"><render_texture size="1400 900" opacity="0.8" emissive="true"/></entity>
    <repeat count="45">
      <entity tags="pot" x="{random(-650, 650)}" y="{random(-400, 400)}">
        <shape circle="11" fill="#fff6dc" stroke="#c9a85a" stroke_width="4" emissive="true"/>
        <collider sensor="true"/>
      </entity>
    </repeat>

    <entity name="one" extends="car" x="-600" y="-330" angle="-10">
      <var name="color" value="#ff5c8a"/>
      <camera viewport="0 0 478 540"/>
      <on event="tick"><set name="self.steer" to="axis('steer_one')"/></on>
    </entity>
    <entity name="two" extends="car" x="600" y="330" angle="170">
      <var name="color" value="#39d8f2"/>
      <camera viewport="482 0 478 540"/>
      <on event="tick"><set name="self.steer" to="axis('steer_two')"/></on>
    </entity>
    <entity name="map"><camera viewport="389 410 182 118" zoom="0.125" layers="ground" lit="false"/></entity>
    <entity><vignette amount="0.4"/></entity>

    <entity extends="score" layer="left"><text value="A and D: {one.pots} pots"/></entity>
    <entity extends="score" layer="right"><rect anchor="top_right"/><text value="Arrows: {two.pots} pots"/></entity>
    <entity layer="hud" x="480" y="469"><shape box="184 120" corner="4" fill="none" stroke="#dfe6ff" stroke_width="3"/></entity>
  </scene>

  <test name="each car is in its own half">
    <wait seconds="2"/>
    <expect that="screen_x(one) lt 478 and screen_x(two) gt 482"/>
  </test>
</game>
