<!-- States: each ghost dozes, is startled, gives chase, and goes home. -->
<game title="States" size="960 600">
  <template name="ghost">
    <var name="home" value="{[self.x, self.y]}"/>
    <shape path="M-32,36 V-6 A32,34 0 0 1 32,-6 V36 L21,26 L11,36 L0,26 L-11,36 L-21,26Z" fill="#6f74b8"
           gradient="linear-gradient(white 40%, #ffffff50)"/>
    <follow speed="170" distance="50"/>
    <repeat count="2" as="i">
      <entity x="{i * 24 - 12}" y="-8">
        <shape box="10 3" corner="5" fill="#171a33"/>
        <on event="tick"><set name="self.shape.box" to="[10, 3 if parent.state == 'dozing' else 16]"/></on>
      </entity>
    </repeat>
    <entity y="60"><text value="{parent.state}" size="17" fill="#aab4e0"/></entity>

    <state name="dozing">
      <on event="tick" if="distance(self, candle) lt 150"><become state="startled"/></on>
    </state>
    <state name="startled">
      <on event="enter">
        <tween name="self.shape.fill" to="'white'" seconds="0.1"/>
        <tween name="self.scale" to="1.35" seconds="0.2" ease="out" pingpong="true" wait="true"/>
        <become state="chasing"/>
      </on>
    </state>
    <state name="chasing">
      <on event="enter">
        <set name="self.follow.target" to="candle"/><tween name="self.shape.fill" to="'#ff7fa3'" seconds="0.3"/>
      </on>
      <on event="timer" after="2.5"><become state="leaving"/></on>
      <on event="exit"><set name="self.follow.target" to="none"/></on>
    </state>
    <state name="leaving">
      <on event="enter">
        <tween name="self.shape.fill" to="'#6f74b8'" seconds="1.5"/>
        <tween name="self.x" to="self.home[0]" seconds="1.5" ease="in_out"/>
        <tween name="self.y" to="self.home[1]" seconds="1.5" ease="in_out" wait="true"/>
        <become state="dozing"/>
      </on>
    </state>
  </template>

  <scene name="main">
    <entity x="480" y="300"><shape box="960 600" gradient="radial-gradient(#2c2a5c, #0d0e24)"/></entity>
    <entity name="first" extends="ghost" x="220" y="220"/>
    <entity name="second" extends="ghost" x="740" y="200"/>
    <entity extends="ghost" x="300" y="450"/>
    <entity extends="ghost" x="680" y="430"/>
    <entity name="candle" x="480" y="300">
      <shape circle="150" gradient="radial-gradient(closest-side, #ffc47070, #ffc47000)"/>
      <follow target="pointer" speed="900"/>
      <entity y="26"><shape box="14 34" corner="3" fill="#fff3dc"/></entity>
      <entity><shape path="M0,-18 Q14,6 0,7 Q-14,6 0,-18Z" fill="#ffc53d"/><oscillate angle="8" seconds="0.5"/></entity>
    </entity>
    <entity layer="hud" x="480" y="36"><text value="Bring the candle near a ghost" size="20" fill="#8b98c4"/></entity>
  </scene>

  <test name="the candle wakes the nearest ghost, which tires and goes home">
    <point x="340" y="200"/><wait seconds="1"/>
    <expect that="first.state == 'chasing' and first.x gt 240 and second.state == 'dozing'"/>
    <point x="480" y="60"/><wait until="first.state == 'dozing'" seconds="5"/>
    <expect that="first.state == 'dozing' and round(first.x) == 220"/>
  </test>
</game>
