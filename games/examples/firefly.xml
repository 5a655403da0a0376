<!-- Firefly: land in a dark cave to rescue miners. docs/tutorial.md builds it step by step. -->
<game title="Firefly" id="firefly" size="960 600"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="../../schemas/game.xsd">
  <material name="rock" fill="#3d3560" stroke="#a596e0" stroke_width="3"/>

  <axis name="turn" negative="left a" positive="right d" pad="leftx"/>
  <control name="thrust" keys="up w space" pad="a"/>

  <template name="pad">
    <shape box="84 6" corner="3" fill="#5ff2d0" emissive="true"/><collider/>

    <entity y="-14"><light color="#5ff2d0" radius="150" intensity="0.7"/></entity>
  </template>
  <template name="miner">
    <shape box="9 14" corner="3" fill="#ff8a3d" emissive="true"/>
    <entity y="-11"><shape circle="4.5" fill="#ffe45e" emissive="true"/></entity>
    <oscillate angle="12" seconds="0.6"/>

    <on when="ship and distance(self, ship) lt 50 and hypot(ship.vx, ship.vy) lt 15">
      <tween name="self.x" to="ship.x" seconds="0.3" wait="true"/>
      <emit event="boarded"/>
      <destroy/>
    </on>

    <light color="#ffa040" radius="220" intensity="3"/>
    <on event="boarded"><burst particles="spark" count="40" tint="gold"/></on>
  </template>

  <include library="interface"/>
  <var name="ui_accent" value="#5ff2d0"/>

  <particles name="flame" life="0.2 0.45" speed="130 220" direction="90" spread="24" shape="glow" size="18 6"
             color="#fff2b0 #ff7a20 #ff206000" blend="add" emissive="true"/>
  <particles name="spark" life="0.4 1" speed="40 300" damping="3" shape="spark" size="14 4" blend="add" emissive="true"/>
  <particles name="mote" life="6" speed="2 12" shape="glow" size="8" color="#9fffe000 #9fffe0 #9fffe000"/>

  <include library="pause"/>
  <var name="best" value="0" persist="true"/>
  <sound name="rumble" wave="noise" pitch="90" seconds="0.14" volume="0.3"/>
  <sound name="cheer" wave="triangle" pitch="C5 E5 G5 C6" seconds="0.35"/>
  <sound name="boom" wave="noise" pitch="300" slide="-18" seconds="0.8"/>
  <sound name="alarm" wave="square" pitch="A5" seconds="0.08" volume="0.2"/>

  <scene name="play" gravity="0 110" ambient="#6a6a94">
    <entity name="view" x="480" y="300" z="-1">
      <shape box="1040 680" gradient="linear-gradient(#2b3470, #1f6478)"/>

      <camera/><bloom intensity="0.7"/><vignette amount="0.35"/>
      <emitter particles="mote" box="960 600" rate="25" warm="true"/>
    </entity>
    <entity x="480" y="300"><terrain material="rock" box="1040 680"/></entity>
    <entity>
      <terrain cut="true" points="40,160 90,90 200,70 270,100 310,210 350,110 450,75 560,90 620,170 660,95 790,70
                                  900,110 935,210 915,270 795,270 775,300 830,345 910,400 925,500 880,560 740,560
                                  690,490 640,440 600,510 560,555 400,555 350,480 290,450 250,505 220,545 90,545
                                  45,470 70,385 175,345 195,290 60,290 30,230"/>
    </entity>
    <entity x="480" y="300"><terrain material="rock" points="-65,0 65,0 48,40 5,85 -42,45"/></entity>

    <entity name="ship" x="480" y="250" z="1">
      <shape points="-6,-16 6,-16 13,-6 11,5 17,15 11,15 6,8 -6,8 -11,15 -17,15 -11,5 -13,-6" fill="#ffe9b8" emissive="true"/>
      <entity y="-5"><shape circle="5.5" fill="#1c8fc4" emissive="true"/></entity>

      <collider/><body mass="1" damping="0.3"/>
      <var name="fuel" value="100"/>
      <var name="burning" value="false"/>
      <on event="tick">
        <set name="self.spin" to="axis('turn') * 170"/>
        <set name="self.burning" to="held('thrust') and self.fuel gt 0"/>
        <if that="self.burning">
          <force x="{sin(self.angle) * 300}" y="{-cos(self.angle) * 300}"/>
          <add name="self.fuel" by="-9 * dt"/>
        </if>
      </on>

      <on event="boarded">
        <add name="scene.rescued" by="1"/>
        <add name="self.body.mass" by="0.06"/>
        <set name="self.fuel" to="min(self.fuel + 45, 100)"/>
      </on>
      <on event="collide" if="event.speed gt 95"><emit event="wrecked"/></on>
      <on when="self.fuel le 0"><wait seconds="4"/><emit event="wrecked" if="self.fuel le 0"/></on>
      <on event="wrecked"><carve circle="45"/><shatter pieces="9" speed="120"/></on>

      <light color="#ffe2b0" radius="430" intensity="1.6"/>
      <entity y="10" z="-1" visible="false">
        <emitter particles="flame" rate="220" inherit="1"/><light color="#ff7a20" radius="170" intensity="3"/>
        <on event="tick"><set name="self.visible" to="parent.burning"/></on>
      </entity>
      <on event="destroy">
        <burst particles="spark" count="160" tint="orange"/>
        <set name="view.camera.shake" to="14"/>
      </on>
    </entity>

    <entity extends="pad" x="480" y="298"/>
    <entity extends="pad" x="125" y="288"/>
    <entity extends="pad" x="855" y="268"/>
    <entity extends="pad" x="155" y="543"/>
    <entity extends="pad" x="480" y="553"/>
    <entity extends="pad" x="810" y="558"/>
    <on when="ship and count('miner') == 0">
      <let name="pad" to="choice([p for p in all('pad') if distance(p, ship) gt 200])"/>
      <spawn extends="miner" x="{pad.x}" y="{pad.y - 10}"/>
    </on>

    <var name="rescued" value="0"/>

    <entity extends="stat" x="70" y="40"><var name="caption" value="RESCUED"/><text value="{scene.rescued}"/></entity>
    <entity extends="caption" x="480" y="20"><text value="FUEL" size="12"/></entity>
    <entity extends="bar" x="480" y="40"><rect width="260"/><bar bind="ship.fuel if ship else 0" high="100"/></entity>
    <entity name="over" extends="menu" visible="false">
      <entity extends="heading"><text value="You rescued {scene.rescued}"/></entity>
      <entity extends="button"><text value="Fly again"/><on event="click"><goto scene="play" transition="fade"/></on></entity>
    </entity>
    <on when="not ship"><wait seconds="1.5"/><set name="over.visible" to="true"/></on>

    <entity extends="stat" x="890" y="40"><var name="caption" value="BEST"/><text value="{game.best}"/></entity>
    <on event="tick"><set name="game.best" to="max(game.best, scene.rescued)"/></on>
    <on event="timer" every="0.1" if="ship and ship.burning"><play sound="rumble"/></on>
    <on event="timer" every="0.6" if="ship and ship.fuel lt 25"><play sound="alarm"/></on>
    <on event="boarded"><play sound="cheer"/></on>
    <on event="wrecked"><play sound="boom"/></on>
  </scene>

  <test name="a soft landing rescues a miner, and another appears">
    <wait seconds="0.1"/><let name="first" to="nearest('miner', ship)"/>
    <set name="ship.x" to="first.x + 20"/><set name="ship.y" to="first.y - 20"/>
    <wait seconds="2"/>
    <expect that="scene.rescued == 1 and not first and count('miner') == 1"/>
  </test>
  <test name="full thrust ends at the roof, and the menu gives another go">
    <press control="thrust"/><wait until="over.visible" seconds="5"/><release control="thrust"/>
    <expect that="not ship"/>
    <click text="Fly again"/><wait seconds="0.1"/>
    <expect that="ship.fuel == 100"/>
  </test>
</game>
