<!-- Behaviours: a fish tank in which no rule moves anything. -->
<game title="Behaviours" size="960 600">
  <control name="feed" keys="mouse_left"/>

  <template name="fish">
    <shape path="M28,0 C16,-20 -8,-16 -18,-3 L-32,-13 Q-27,0 -32,13 L-18,3 C-8,16 16,20 28,0Z"/>
    <entity x="15" y="-3"><shape circle="2.6" fill="#10203c"/></entity>
  </template>
  <template name="drifting"><wrap margin="40"/><oscillate y="10" seconds="3" phase="{random()}"/></template>
  <template name="food" vy="40"><shape circle="6" fill="#ffe9a0"/><collider/><lifetime seconds="5"/></template>

  <scene name="main">
    <entity x="480" y="300"><shape box="960 600" gradient="linear-gradient(#2a8fb5, #14477a 55%, #0c1f45)"/></entity>
    <repeat count="22" as="i">
      <entity x="{i * 45}" y="610" scale="{random(0.6, 1.5)}">
        <shape path="M-9,0 C-28,-60 14,-90 0,-160 C34,-90 -4,-60 9,0Z" fill="{choice(['#17706e', '#1f8f7a'])}"/>
        <oscillate angle="7" seconds="4" phase="{i / 12}"/>
      </entity>
    </repeat>
    <repeat count="14">
      <entity extends="fish drifting" x="{random(0, 960)}" y="{random(90, 440)}" vx="{random(40, 90)}" scale="0.6">
        <shape fill="#7fd6e8"/>
      </entity>
    </repeat>
    <entity extends="fish" x="200" y="400" scale="1.5">
      <shape fill="#ff7fa3"/>
      <route path="M200,400 C400,520 560,280 780,400" speed="110" pause="0.5"/><face flip="true"/>
    </entity>
    <entity name="puffer" x="700" y="160" vx="120" vy="-70" spin="30">
      <shape circle="28" colors="-12,-12 #fff3c4; 18,18 #e0922a"/><confine margin="28" bounce="true"/>
      <entity x="12" y="-6"><shape circle="4" fill="#10203c"/></entity>
      <entity x="-24"><shape points="0,0 -20,-13 -20,13" fill="#e0922a"/></entity>
    </entity>
    <entity name="goldfish" extends="fish" x="300" y="220" scale="1.3">
      <shape fill="#ff8a3d"/><collider circle="22" sensor="true"/>
      <follow target="food" speed="260" smoothing="0.3"/><face target="food" speed="400"/>
      <on event="collide" with="food"><destroy target="other"/></on>
    </entity>
    <entity layer="hud" x="480" y="36"><text value="Click to feed the goldfish" size="20"/></entity>
    <on event="press" control="feed"><spawn extends="food" x="{mouse_x()}" y="{mouse_y()}"/></on>
  </scene>

  <test name="the goldfish turns to its food, and eats it">
    <point x="300" y="480"/><press control="feed"/>
    <wait seconds="0.5"/>
    <expect that="count('food') == 1 and round(goldfish.angle) == 90"/>
    <wait seconds="2"/>
    <expect that="count('food') == 0 and goldfish.y gt 450"/>
  </test>
  <test name="nothing leaves the tank">
    <wait seconds="20"/>
    <expect that="28 le puffer.x le 932 and 28 le puffer.y le 572"/>
    <each of="drifting" as="one"><expect that="one.x le 1002"/></each>
  </test>
</game>
