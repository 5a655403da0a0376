<!-- Rubble Run: steer a ship, and shoot rocks into smaller rocks. -->
<game title="Rubble Run" size="960 680" background="#05060f"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="../schemas/game.xsd">
  <include library="pause"/>
  <var name="ui_accent" value="#7ff0ff"/><var name="ui_paper" value="#0b0e22"/>
  <var name="best" value="0" persist="true"/>

  <axis name="turn" negative="left a" positive="right d" pad="leftx dpadx"/>
  <control name="thrust" keys="up w" pad="b dpup righttrigger"/>
  <control name="fire" keys="space" pad="a" delay="0.2" repeat="0.2"/>

  <sound name="zap" wave="square" pitch="A5" slide="-20" seconds="0.12" volume="0.3" vary="1"/>
  <sound name="rumble" wave="noise" pitch="90" seconds="0.14" volume="0.25"/>
  <sound name="boom" wave="noise" pitch="300" slide="-18" seconds="0.5" vary="2"/>
  <sound name="beat" wave="triangle" pitch="A2 0 0 G2 0 0" seconds="0.6" volume="0.5"/>
  <sound name="chime" wave="triangle" pitch="E4 A4 C5 E5" seconds="0.5"/>
  <particles name="flame" life="0.15 0.35" speed="160 260" direction="180" spread="22" shape="glow" size="16 6"
             color="#fff2b0 #ff7a20 #ff206000" blend="add"/>
  <particles name="spark" life="0.3 0.9" speed="40 320" damping="2.5" shape="spark" size="14 4" blend="add"/>

  <group name="rocks" ignores="rocks"/>
  <group name="player" ignores="player"/>
  <template name="hull"><shape points="18,0 -13,12 -7,0 -13,-12" fill="#0d2a3d" stroke="#7ff0ff" stroke_width="2"/></template>

  <template name="ship" extends="hull" x="480" y="340" angle="-90" z="1">
    <collider group="player" sensor="true" circle="10"/><wrap margin="6"/>
    <entity name="jet" x="-9"><emitter particles="flame" rate="0" inherit="1"/></entity>
    <entity name="shield"><shape circle="28" fill="#7ff0ff18" stroke="#7ff0ff90"/><oscillate scale="0.08" seconds="0.4"/></entity>
    <on event="tick">
      <let name="push" to="held('thrust') * 400"/>
      <set name="self.spin" to="axis('turn') * 250"/><set name="jet.emitter.rate" to="push / 2"/>
      <add name="self.vx" by="(cos(self.angle) * push - self.vx * 0.7) * dt"/>
      <add name="self.vy" by="(sin(self.angle) * push - self.vy * 0.7) * dt"/>
    </on>
    <on event="timer" every="0.1" if="held('thrust')"><play sound="rumble"/></on>
    <on event="press" control="fire">
      <spawn extends="shot" x="{self.x + cos(self.angle) * 18}" y="{self.y + sin(self.angle) * 18}" angle="{self.angle}"
             vx="{self.vx + cos(self.angle) * 620}" vy="{self.vy + sin(self.angle) * 620}"/>
      <play sound="zap"/>
    </on>
    <state name="shielded">
      <on event="enter"><set name="shield.visible" to="true"/></on>
      <on event="timer" after="2" every="0.1"><set name="shield.visible" to="not shield.visible"/></on>
      <on event="timer" after="3"><become state="exposed"/></on>
    </state>
    <state name="exposed">
      <on event="enter"><set name="shield.visible" to="false"/></on>
      <!-- Asked on every tick, since a rock may already be on the ship when its shield goes. -->
      <on event="tick" if="overlapping(self, 'rock')">
        <emit event="struck" target="{overlapping(self, 'rock')}"/><call routine="explode" size="4"/><emit event="wrecked"/>
      </on>
    </state>
  </template>
  <template name="shot">
    <shape box="14 3" corner="1.5" fill="#fff2b0"/><collider group="player" sensor="true" circle="4"/><wrap/><lifetime seconds="0.8"/>
    <on event="collide" with="rock"><emit event="struck" target="other"/><destroy/></on>
  </template>

  <template name="rock" spin="{random(-50, 50)}" vx="{cos(self.heading) * self.speed}" vy="{sin(self.heading) * self.speed}">
    <var name="size" value="3"/><var name="heading" value="{random(0, 360)}"/>
    <var name="speed" value="{random(0.7, 1.3) * (150 - self.size * 35) * min(0.9 + scene.wave / 10, 2)}"/>
    <var name="radius" value="{[15, 30, 56][self.size - 1]}"/>
    <var name="reach" value="{[self.radius * random(0.68, 1.12) for i in range(12)]}"/>
    <shape points="{[[cos(i * 30) * self.reach[i], sin(i * 30) * self.reach[i]] for i in range(12)]}" stroke_width="2"
           gradient="linear-gradient(135deg, #5a4a8c, #151230)" stroke="{['#ffc46b', '#ff7ab8', '#a995ff'][self.size - 1]}"/>
    <collider group="rocks"/><wrap margin="{self.radius - 6}"/>
    <repeat count="3" as="i">
      <entity x="{[-0.3, 0.3, 0.1][i] * parent.radius}" y="{[-0.15, 0.05, 0.45][i] * parent.radius}">
        <shape circle="{parent.radius * random(0.7, 1.2) * 0.24 / (i + 1)}" fill="#00000060" stroke="#ffffff20"/>
      </entity>
    </repeat>
    <on event="struck">
      <add name="scene.score" by="[100, 50, 20][self.size - 1]"/>
      <each of="{[-1, 1] if self.size gt 1 else []}" as="side">
        <spawn extends="rock" x="{self.x}" y="{self.y}">
          <var name="size" value="{self.size - 1}"/><var name="heading" value="{self.heading + side * random(25, 80)}"/>
        </spawn>
      </each>
      <call routine="explode" size="{self.size}"/>
    </on>
  </template>
  <routine name="explode">
    <var name="size" type="number"/>
    <burst particles="spark" count="{size * 18}" tint="{self.shape.stroke}"/><play sound="boom" speed="{2 / size}"/>
    <spawn x="{self.x}" y="{self.y}" if="size ge 3"><shockwave range="{size * 70}"/><lifetime seconds="0.5"/></spawn>
    <set name="view.camera.shake" to="size * size / 2"/><destroy/>
  </routine>

  <template name="space" x="480" y="340" z="-2">
    <camera/><bloom intensity="1.3"/><vignette amount="0.25"/>
    <entity x="-260" y="-160"><shape circle="560" gradient="radial-gradient(closest-side, #3a1a6470, none)"/></entity>
    <entity x="320" y="220"><shape circle="520" gradient="radial-gradient(closest-side, #0c446470, none)"/></entity>
    <repeat count="130">
      <entity x="{random(-480, 480)}" y="{random(-340, 340)}"><shape circle="{random(0.5, 1.4)}" opacity="{random(0.2, 0.8)}"/></entity>
    </repeat>
  </template>
  <template name="pause_items">
    <entity extends="button"><text value="New game"/><on event="click"><goto scene="play" transition="dissolve"/></on></entity>
    <entity extends="button"><text value="Main menu"/><on event="click"><goto scene="title" transition="fade"/></on></entity>
  </template>

  <scene name="title" pausable="false">
    <var name="wave" value="0"/><entity extends="space"/>
    <repeat count="9" as="i"><entity extends="rock" x="{i % 2 * 700 + 130}" y="{i * 75}"><var name="size" value="{i % 3 + 1}"/></entity></repeat>
    <entity extends="menu">
      <entity extends="title"><text value="RUBBLE&#10;RUN" size="60" weight="light" tracking="0.1" line_height="1.05"/></entity>
      <entity extends="stat"><var name="caption" value="BEST"/><text value="{game.best}"/></entity>
      <entity extends="button"><text value="Play"/><on event="click"><goto scene="play" transition="dissolve"/></on></entity>
      <entity extends="settings_button"/><entity extends="quit_button"/>
    </entity>
  </scene>

  <scene name="play">
    <var name="score" value="0"/><var name="lives" value="3"/><var name="wave" value="0"/><var name="next_life" value="10000"/>
    <entity name="view" extends="space"/><entity name="ship" extends="ship"/>
    <entity extends="stat" x="86" y="46"><var name="caption" value="SCORE"/><text value="{scene.score}"/></entity>
    <entity extends="stat" x="874" y="46"><var name="caption" value="BEST"/><text value="{game.best}"/></entity>
    <repeat count="5" as="i">
      <entity extends="hull" layer="hud" x="{432 + i * 24}" y="38" angle="-90" scale="0.65">
        <on event="tick"><set name="self.visible" to="i lt scene.lives"/></on>
      </entity>
    </repeat>
    <entity extends="caption" x="480" y="650"><text value="{'' if scene.score else 'Thrust: ' + keys_of('thrust') + '  ·  Fire: ' + keys_of('fire')}"/></entity>
    <entity name="banner" extends="label" x="480" y="220"><text value="WAVE {scene.wave}" size="56" weight="light"/></entity>
    <entity name="over" extends="menu" visible="false">
      <entity extends="heading"><text value="{'A new best!' if 0 lt scene.score == game.best else 'Game over'}"/></entity>
      <entity extends="pause_items"/>
    </entity>

    <!-- A wave drifts in from the top and the left edge, which wrap round to the other two. -->
    <on when="count('rock') == 0 and scene.lives">
      <add name="scene.wave" by="1"/><play sound="chime"/><set name="banner.text.opacity" to="1"/>
      <wait seconds="1.2"/><tween name="banner.text.opacity" to="0" seconds="0.5"/>
      <repeat count="{min(3 + scene.wave, 10)}" as="i">
        <spawn extends="rock" x="{random(0, 960) if i % 2 else -50}" y="{-50 if i % 2 else random(0, 680)}">
          <var name="heading" value="{randint(0, 3) * 90 + random(20, 70)}"/>
        </spawn>
      </repeat>
      <become state="shielded" target="ship"/>
    </on>
    <on event="timer" every="{max(0.6, 1.6 - scene.wave / 10)}" if="scene.lives"><play sound="beat"/></on>
    <on event="tick"><set name="game.best" to="max(game.best, scene.score)"/></on>
    <on when="scene.score ge scene.next_life and scene.lives">
      <add name="scene.next_life" by="10000"/><set name="scene.lives" to="min(scene.lives + 1, 5)"/><play sound="chime" speed="2"/>
    </on>
    <on event="wrecked">
      <add name="scene.lives" by="-1"/><wait seconds="1.5"/>
      <spawn name="ship" extends="ship" if="scene.lives"/><set name="over.visible" to="scene.lives == 0"/>
    </on>
  </scene>

  <routine name="place">
    <var name="y" value="340"/><var name="size" value="1"/>
    <spawn extends="rock" x="480" y="{y}"><var name="size" value="{size}"/><var name="speed" value="0"/></spawn>
  </routine>
  <test name="the ship turns, thrusts, coasts and wraps round" scene="play">
    <steer axis="turn" to="1"/><wait seconds="0.1"/><steer axis="turn" to="0"/><expect that="round(ship.angle) == -65"/>
    <press control="thrust"/><wait seconds="1"/><release control="thrust"/><expect that="ship.vy lt -200 and ship.vx gt 0"/>
    <wait until="ship.y gt 600" seconds="2"/><expect that="ship.y gt 600"/>
  </test>
  <test name="a shot splits a rock into two, each with its own outline" scene="play">
    <call routine="place" y="180" size="3"/><press control="fire"/><release control="fire"/><wait seconds="0.4"/>
    <expect that="[rock.size for rock in all('rock')] == [2, 2] and scene.score == 20 and count('shot') == 0"/>
    <expect that="all('rock')[0].reach != all('rock')[1].reach"/>
  </test>
  <test name="one shot breaks only one of two rocks in the same place" scene="play">
    <repeat count="2"><call routine="place" y="180"/></repeat>
    <press control="fire"/><release control="fire"/><wait seconds="0.4"/><expect that="count('rock') == 1 and scene.score == 100"/>
  </test>
  <test name="the shield lasts three seconds, and a new ship has another" scene="play">
    <call routine="place"/><call routine="place" y="50"/><wait seconds="2.9"/><expect that="ship and scene.lives == 3"/>
    <wait seconds="0.3"/><expect that="not ship and scene.lives == 2"/>
    <wait seconds="1.5"/><expect that="ship.state == 'shielded'"/>
  </test>
  <test name="each wave is larger" scene="play">
    <wait seconds="1.3"/><expect that="count('rock') == 4"/>
    <destroy target="rock"/><wait seconds="1.3"/><expect that="scene.wave == 2 and count('rock') == 5"/>
  </test>
  <test name="ten thousand points earn a ship" scene="play">
    <set name="scene.score" to="10000"/><wait seconds="0.1"/><expect that="scene.lives == 4"/>
  </test>
  <test name="the last wreck ends the game, and the best score outlives it" scene="play">
    <set name="scene.lives" to="1"/><call routine="place"/><wait until="over.visible" seconds="6"/><expect that="not ship"/>
    <click text="New game"/><wait seconds="0.1"/><expect that="ship and scene.lives == 3 and scene.score == 0 and game.best == 100"/>
  </test>
  <test name="the menus lead into the game, pause it, and lead back">
    <click text="Play"/><wait seconds="0.6"/><expect that="ship"/>
    <press key="escape"/><release key="escape"/><wait seconds="0.1"/><click text="Settings"/><wait seconds="0.1"/>
    <click text="Back"/><wait seconds="0.1"/><click text="Resume"/><wait seconds="0.1"/><expect that="scene.name == 'play' and time lt 0.8"/>
    <press key="pad_start"/><wait seconds="0.1"/><click text="Main menu"/><wait seconds="0.1"/><expect that="scene.name == 'title'"/>
  </test>
</game>
